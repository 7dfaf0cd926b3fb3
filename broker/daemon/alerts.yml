# Prometheus rules for crierd. crier-operations(7) says what to do about each alert.
# They assume that the job which scrapes the brokers is called crierd.
groups:
  - name: crier
    rules:
      - alert: CrierDown
        expr: up{job="crierd"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}

      - alert: CrierDiskFailing
        expr: crier_disk_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot write to its data directory."}

      - alert: CrierBackplaneDown
        expr: crier_backplane_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot use Redis."}

      - alert: CrierSentinelDown
        expr: crier_backplane_sentinel_up == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "No sentinel answers {{ $labels.instance }}."}

      - alert: CrierBackplaneLostMessages
        expr: increase(crier_backplane_gaps_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: "The clients of {{ $labels.instance }} missed messages."}

      - alert: CrierBackplaneBehind
        expr: crier_backplane_backlog_bytes > 512 * 1024
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "Redis does not keep up with {{ $labels.instance }}."}

      - alert: CrierDroppingMessages
        expr: rate(crier_messages_dropped_total[5m]) > 0.01 * rate(crier_messages_delivered_total[5m])
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} drops over 1% of its messages."}

      - alert: CrierSessionsDiscarded
        expr: crier_saved_sessions_discarded == 1 and crier_uptime_seconds < 3600
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} restarted without its sessions."}

      - alert: CrierMemoryNearLimit
        expr: crier_memory_bytes > 0.8 * crier_max_memory_bytes
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} uses over 80% of max-memory."}

      - alert: CrierCacheNearLimit
        expr: crier_cache_bytes > 0.8 * crier_max_cache_bytes
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} uses over 80% of max-cache."}

      - alert: CrierClientsNearLimit
        expr: crier_clients > 0.8 * crier_max_clients
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has over 80% of max-clients."}

      - alert: CrierLeftDraining
        expr: crier_draining == 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has refused clients for half an hour."}
