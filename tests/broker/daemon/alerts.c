/*
 * alerts.c - the Prometheus rules, run by promtool on a healthy series and on a bad one each.
 */
#include "tests/broker/daemon/operator.h"

/* Each series has one value a minute for 40 minutes, in promtool's notation. */
static const struct {
    const char *alert;
    const char *metric, *healthy, *bad;
    const char *other_metric, *other_values;
} cases[] = {
    {"CrierDown", "up", "1x40", "0x40", NULL, NULL},
    {"CrierDiskFailing", "crier_disk_up", "1x40", "0x40", NULL, NULL},
    {"CrierBackplaneDown", "crier_backplane_up", "1x40", "0x40", NULL, NULL},
    {"CrierSentinelDown", "crier_backplane_sentinel_up", "1x40", "0x40", NULL, NULL},
    {"CrierBackplaneLostMessages", "crier_backplane_gaps_total", "3x40", "0x35 1x4", NULL, NULL},
    {"CrierBackplaneBehind", "crier_backplane_backlog_bytes", "9000x40", "600000x40", NULL, NULL},
    {"CrierDroppingMessages", "crier_messages_dropped_total", "0+5x40", "0+20x40",
     "crier_messages_delivered_total", "0+1000x40"},
    {"CrierSessionsDiscarded", "crier_saved_sessions_discarded", "0x40", "1x40",
     "crier_uptime_seconds", "0+60x40"},
    {"CrierMemoryNearLimit", "crier_memory_bytes", "79x40", "81x40", "crier_max_memory_bytes",
     "100x40"},
    {"CrierCacheNearLimit", "crier_cache_bytes", "79x40", "81x40", "crier_max_cache_bytes",
     "100x40"},
    {"CrierClientsNearLimit", "crier_clients", "79x40", "81x40", "crier_max_clients", "100x40"},
    {"CrierLeftDraining", "crier_draining", "0x30 1x9", "1x40", NULL, NULL},
};

static const char *series(const char *metric, const char *instance, const char *values)
{
    if (metric == NULL)
        return "";
    return textf("  - {series: '%s{job=\"crierd\", instance=\"%s\"}', values: %s}\n", metric,
                 instance, values);
}

static void assert_documented(const char *metric)
{
    if (metric != NULL && strcmp(metric, "up") != 0)
        assert_contains(read_file(source_path("man/crierd.8"), NULL),
                        textf("\n.It Li %s Ta ", metric + strlen("crier_")));
}

TEST_EACH(an_alert_fires_for_the_bad_broker_alone_and_is_in_the_manual, COUNT_OF(cases))
{
    const char *rules = source_path("broker/daemon/alerts.yml"), *path = temp_path("test.yml");
    const char *test = textf(
        "rule_files: ['%s']\ntests:\n- interval: 1m\n  input_series:\n%s%s%s%s  promql_expr_test:\n"
        "  - expr: count by (alertname, instance) (ALERTS{alertstate=\"firing\"})\n"
        "    eval_time: 40m\n"
        "    exp_samples: [{labels: '{alertname=\"%s\", instance=\"bad\"}', value: 1}]\n",
        rules, series(cases[_i].metric, "healthy", cases[_i].healthy),
        series(cases[_i].metric, "bad", cases[_i].bad),
        series(cases[_i].other_metric, "healthy", cases[_i].other_values),
        series(cases[_i].other_metric, "bad", cases[_i].other_values), cases[_i].alert);
    write_file(path, test, strlen(test));
    struct process *promtool = RUN("promtool", "test", "rules", path);
    ck_assert_msg(promtool->status == 0, "%s", process_errors(promtool));

    ck_assert_uint_eq(occurrences(read_file(rules, NULL), "- alert: "), COUNT_OF(cases));
    assert_contains(read_file(source_path("man/crier-operations.7"), NULL), cases[_i].alert);
    assert_documented(cases[_i].metric);
    assert_documented(cases[_i].other_metric);
}
