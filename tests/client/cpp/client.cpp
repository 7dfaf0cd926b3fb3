/*
 * client.cpp - each call of the C++ interface, and typed args, against a broker in memory.
 */
#include "tests/client/cpp/test.hpp"

#include <vector>

using namespace crierpp;
using namespace std::chrono_literals;

TEST(a_client_that_did_not_open_returns_the_reason_from_every_call)
{
    client bus("no address");
    ck_assert(!bus);
    ck_assert_int_eq(bus.code, CRIER_EADDRESS);
    assert_text(bus.text(), crier_strerror(CRIER_EADDRESS));
    ck_assert_int_eq(bus.dispatch("score").code, CRIER_EADDRESS);
    ck_assert_int_eq(bus.subscribe("score", [] {}).code, CRIER_EADDRESS);
    ck_assert_int_eq(bus.poll().code, CRIER_EADDRESS);
    ck_assert_uint_eq(bus.watch("#").size(), 0);
    ck_assert_int_eq(client(std::string_view("memory:\0x", 9)).code, CRIER_EADDRESS);
}

TEST(args_reach_the_parameters_with_their_types)
{
    client bus("memory:");
    bool is_heard = false;
    auto all = bus.subscribe("all", [&](bool flag, int8_t small, uint64_t huge, float half,
                                        double whole, const message &source, std::string_view view,
                                        const std::string &text, value nil) {
        ck_assert(flag && small == -128 && huge == UINT64_MAX && half == 0.5F && whole == 3);
        ck_assert(view == std::string_view("a\0b", 3) && text.empty());
        ck_assert(nil.type == CRIER_TYPE_NIL && source.topic() == "all" && source.count() == 9);
        is_heard = true;
    });
    bus.dispatch("all", {true, -128, UINT64_MAX, 0.5F, 3, std::string_view("a\0b", 3),
                         std::string_view(), nullptr, std::string("one too many")});
    wait_until(bus, is_heard);
}

TEST(a_value_is_read_only_as_a_type_that_holds_it)
{
    ck_assert(value(255).get<uint8_t>() == 255 && !value(256).get<uint8_t>());
    ck_assert(value(-128).get<int8_t>() == -128 && !value(-129).get<int8_t>());
    ck_assert(!value(-1).get<uint64_t>() && !value(UINT64_MAX).get<int64_t>());
    ck_assert(value(INT64_MIN).get<int64_t>() == INT64_MIN);
    ck_assert(!value(1.0).get<int>() && !value(1).get<bool>() && !value("1").get<double>());
    ck_assert(!value(crier_bytes("a", 1)).get<std::string>() && !value().get<std::string_view>());
    static_assert(!std::is_constructible_v<value, int *>, "a pointer must not pass for a bool");
}

TEST(nested_values_and_containers_are_sent_and_read)
{
    client bus("memory:");
    saved_message kept;
    auto keep = bus.subscribe("state", [&](message state) { kept = saved_message(state); });
    const std::vector<value> path = {3, 4};
    bus.dispatch("state", {map({"name", "ann", "path", array(path)})});
    sync(bus);
    bus.close();

    const value state = kept.get<value>(0).value_or(value());
    ck_assert(state.find("name").get<std::string_view>() == "ann");
    ck_assert(state.find("path").count() == 2 && state.find("path").at(1).get<int>() == 4);
    ck_assert(!state.find("age").at(0).get<int>() && !kept.get<value>(1));
}

TEST(args_that_do_not_fit_are_reported_and_not_delivered)
{
    client bus("memory:");
    std::string log;
    auto status = bus.on_status([&](const crier_status &now) {
        if (now.kind == CRIER_ERROR && now.error == CRIER_ETYPE)
            log += std::string(now.topic) + " ";
    });
    auto scores = bus.subscribe("+", [&](uint8_t points) { log += std::to_string(points); });
    bus.dispatch("none");
    bus.dispatch("text", {"12"});
    bus.dispatch("huge", {1000});
    bus.dispatch("good", {12});
    sync(bus);
    assert_text(log, "none text huge 12");
}

TEST(a_topic_needs_no_nul_and_may_have_none)
{
    client bus("memory:");
    std::string heard;
    auto all = bus.subscribe("#", [&](message any) { heard = any.topic(); });
    bus.dispatch(std::string_view("score and more", 5));
    sync(bus);
    assert_text(heard, "score");
    ck_assert_int_eq(bus.dispatch(std::string_view("a\0b", 3)).code, CRIER_ETOPIC);
    for (size_t size = 500; size < 600; size++) {
        const std::string topic(size, 'a');
        ck_assert(bool(bus.dispatch(topic)) == (crier_topic_problem(topic.c_str()) == nullptr));
    }
}

TEST(a_pull_gets_the_cached_message_and_then_the_reason_why_not)
{
    crier_options options{};
    options.name = "ann";
    client bus("memory:", options);
    bus.cache("key", {7}, 1h);
    std::string log;
    auto note = [&](const reply &got) {
        log += got ? std::string(got.sender()) + std::to_string(got.get<int>(0).value_or(0))
                   : " " + std::string(got.failure_text);
        ck_assert_int_eq(got.code, got.version() > 0 ? 0 : CRIER_ENOTFOUND);
    };
    bus.pull("key", note, CRIER_META).detach();
    bus.pull("key", note).detach();
    sync(bus);
    assert_text(log, "ann7 nothing is cached there");
}

TEST(a_history_is_replayed_and_an_update_changes_the_newest_message)
{
    client bus("memory:");
    bus.append("total", {1}, 5);
    bus.append("total", {2}, 5);
    std::string log;
    auto past = bus.subscribe_history(
        "total", [&](int total) { log += std::to_string(total); }, 5);
    auto add = [](message now, draft next) { next.set({now.get<int>(0).value_or(0) + 5}); };
    auto update = bus.update("total", add, [&](const reply &stored) {
        log += "=" + std::to_string(stored.get<int>(0).value_or(0));
    });
    sync(bus);
    assert_text(log, "12=7");
}

static std::string ask(client &bus, std::string_view topic, args values)
{
    std::string text;
    bool is_done = false;
    auto answer = bus.call(
        topic, values,
        [&](const reply &got) {
            text =
                got ? std::to_string(got.get<int>(0).value_or(0)) : std::string(got.failure_text);
            is_done = true;
        },
        wait_limit);
    wait_until(bus, is_done);
    return text;
}

TEST(a_call_is_answered_or_fails_with_a_reason)
{
    client bus("memory:");
    auto add = bus.serve("add", [](call sum, int a, int b) { sum.answer({a + b}); });
    auto refuse = bus.serve("refuse", [](call request) { request.fail_with("no"); });
    auto forget = bus.serve("forget", [](call) {});
    sync(bus);
    assert_text(ask(bus, "add", {3, 4}), "7");
    assert_text(ask(bus, "add", {3, "4"}), "the args do not have the types that the lambda takes");
    assert_text(ask(bus, "refuse", {}), "no");
    assert_text(ask(bus, "forget", {}), "the worker dropped the call without an answer");
}

TEST(a_call_is_kept_and_answered_later)
{
    client bus("memory:");
    std::vector<call> open;
    auto slow = bus.serve("slow", [&](call request) {
        open.push_back(std::move(request));
        bus.dispatch("later");
    });
    auto later = bus.subscribe("later", [&] { open.back().answer({5}); });
    sync(bus);
    assert_text(ask(bus, "slow", {}), "5");
    ck_assert_int_eq(open.back().answer().code, CRIER_EANSWERED);
    bus.close();
    ck_assert_int_eq(open.back().answer().code, CRIER_ECLOSED);
}

TEST(a_mirror_follows_the_cache_and_can_be_iterated)
{
    client bus("memory:");
    int added = 0;
    mirror who = bus.watch(
        "who/+", [&](crier_watch_event event, message) { added += event == CRIER_ENTRY_ADDED; });
    ck_assert(!who.is_complete());
    bus.cache("who/ann", {1});
    bus.cache("who/bob", {2});
    sync(bus);
    std::string names;
    for (message entry : who)
        names += entry.topic();
    assert_text(names, "who/annwho/bob");
    ck_assert(who.is_complete() && who.size() == 2 && added == 2);
    ck_assert(who.find("who/bob").get<int>(0) == 2 && !who.find("who/eve"));
    bus.close();
    ck_assert(who.size() == 0 && who.begin() == who.end());
}

TEST(a_will_is_sent_when_the_client_is_replaced)
{
    crier_options options{};
    options.key = "ann";
    client first("memory:", options), bob("memory:");
    bool has_left = false;
    auto left = bob.subscribe("left", [&](std::string_view name) { has_left = name == "ann"; });
    ck_assert(bool(first.set_will("left", {"ann"})) && bool(first.set_token("ignored")));
    sync(first);
    sync(bob);
    client second("memory:", options);
    sync(second);
    wait_until(bob, has_left);
}
