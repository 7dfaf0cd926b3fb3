/*
 * lifetimes.cpp - when a lambda runs, when it is destroyed, and what its exceptions do.
 */
#include "tests/client/cpp/test.hpp"

#include <stdexcept>

using namespace crierpp;

/* A lambda captures a copy of this, so that a test can see whether the lambda still exists. */
using witness = std::shared_ptr<int>;

TEST(a_lambda_runs_and_exists_only_as_long_as_its_handle)
{
    client bus("memory:");
    const witness runs = std::make_shared<int>();
    handle kept;
    {
        handle first = bus.subscribe("a", [runs, move_only = std::unique_ptr<int>()] { ++*runs; });
        handle dropped = bus.subscribe("a", [runs] { *runs += 100; });
        kept = bus.subscribe("a", [runs] { *runs += 100; });
        kept = std::move(first);
    }
    ck_assert_int_eq(runs.use_count(), 2);
    bus.dispatch("a");
    sync(bus);
    ck_assert_int_eq(*runs, 1);
    kept.cancel();
    ck_assert_int_eq(runs.use_count(), 1);
}

TEST(every_kind_of_handle_cancels_its_lambda)
{
    client bus("memory:");
    const witness runs = std::make_shared<int>();
    auto count = [runs](auto &&...) { ++*runs; };
    {
        const handle all[] = {
            bus.on_status(count),          bus.watch("a", count),
            bus.pull("a", count),          bus.call("a", {}, count),
            bus.update("a", count, count), bus.serve("a", [runs](call) { ++*runs; })};
        for (const handle &each : all)
            ck_assert_int_eq(each.code, 0);
    }
    ck_assert_int_eq(runs.use_count(), 2);
    bus.cache("a", {1});
    bus.sync(wait_limit);
    bus.close();
    ck_assert_int_eq(*runs, 0);
}

TEST(a_detached_lambda_lasts_until_its_one_run_or_the_close)
{
    client bus("memory:");
    const witness runs = std::make_shared<int>();
    bus.subscribe("a", [runs] { ++*runs; }).detach();
    bus.subscribe(
           "a", [runs] { ++*runs; }, CRIER_ONCE)
        .detach();
    bus.pull("b", [runs](const reply &) { ++*runs; }).detach();
    ck_assert_int_eq(bus.subscribe("a/#/b", [runs] { ++*runs; }).detach().code, CRIER_ETOPIC);
    bus.dispatch("a");
    bus.dispatch("a");
    sync(bus);
    ck_assert(*runs == 4 && runs.use_count() == 2);
    bus.close();
    ck_assert_int_eq(runs.use_count(), 1);
}

TEST(a_lambda_may_drop_its_own_handle)
{
    client bus("memory:");
    const witness runs = std::make_shared<int>();
    handle own;
    own = bus.subscribe("a", [&own, runs] {
        own.cancel();
        *runs += static_cast<int>(runs.use_count());
    });
    bus.dispatch("a");
    bus.dispatch("a");
    sync(bus);
    ck_assert(*runs == 2 && runs.use_count() == 1);
}

TEST(a_lambda_may_destroy_the_client_and_a_handle_may_outlive_it)
{
    auto bus = std::make_unique<client>("memory:");
    int runs = 0;
    handle quit = bus->subscribe("quit", [&] {
        bus.reset();
        runs++;
    });
    bus->dispatch("quit");
    bus->dispatch("quit");
    ck_assert_int_eq(bus->sync(wait_limit).code, CRIER_ECLOSED);
    ck_assert_int_eq(runs, 1);
}

TEST(a_moved_client_keeps_its_lambdas)
{
    client first("memory:"), second("memory:other");
    int runs = 0;
    handle counter = first.subscribe("a", [&] { runs++; });
    second = std::move(first);
    client third(std::move(second));
    third.dispatch("a");
    sync(third);
    ck_assert_int_eq(runs, 1);
}

TEST(closing_runs_lambdas_and_the_destructor_only_sends)
{
    client bob("memory:");
    int replies = 0, heard = 0;
    handle counter = bob.subscribe("bye", [&] { heard++; });
    sync(bob);
    for (const bool closes : {false, true}) {
        client ann("memory:");
        ann.dispatch("bye");
        ann.pull("a", [&](const reply &) { replies++; }).detach();
        if (closes)
            ck_assert_int_eq(ann.close(wait_limit).code, 0);
        ck_assert_int_eq(ann.flush().code, closes ? CRIER_ECLOSED : 0);
    }
    sync(bob);
    ck_assert(replies == 1 && heard == 2);
}

/* Returns the text of the exception that a sync throws, or "". */
static std::string catch_from_sync(client &bus)
{
    try {
        bus.sync(wait_limit);
    } catch (const std::runtime_error &error) {
        return error.what();
    }
    return "";
}

TEST(an_exception_comes_out_of_the_poll_and_the_client_goes_on)
{
    client bus("memory:");
    int heard = 0;
    handle thrower =
        bus.subscribe("a", [](const std::string &text) { throw std::runtime_error(text); });
    handle counter = bus.subscribe("a", [&] { heard += bus.poll().code == CRIER_EBUSY; });
    bus.dispatch("a", {"first"});
    bus.dispatch("a", {"second"});
    assert_text(catch_from_sync(bus), "first");
    assert_text(catch_from_sync(bus), "");
    ck_assert_int_eq(heard, 2);
}

TEST(an_exception_fails_its_call_and_its_update)
{
    client bus("memory:");
    int code = 0;
    auto keep_code = [&](const reply &got) { code = got.code; };
    auto change = [](message, draft next) {
        next.set({1});
        throw std::runtime_error("change");
    };
    bus.update("a", change, keep_code).detach();
    assert_text(catch_from_sync(bus), "change");
    ck_assert_int_eq(code, CRIER_EFAILED);
    bus.pull("a", keep_code).detach();
    bus.serve("job", [](call) { throw std::runtime_error("job"); }).detach();
    sync(bus);
    ck_assert_int_eq(code, CRIER_ENOTFOUND);

    bus.call("job", {}, keep_code, wait_limit).detach();
    assert_text(catch_from_sync(bus), "job");
    while (code != CRIER_EFAILED)
        ck_assert_int_gt(bus.wait(wait_limit).code, 0);
}
