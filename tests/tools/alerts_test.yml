# For `promtool test rules`.
rule_files: [../../examples/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - { series: 'pfdemod_daemon_up{source="died"}', values: "1 1 0x10" }
      - { series: 'pfdemod_daemon_up{source="unused"}', values: "0x12" }
      - { series: 'pfdemod_p_star_high_ratio{stream="weak"}', values: "0.95x12" }
      - { series: 'pfdemod_p_star_high_ratio{stream="good"}', values: "0.999x12" }
      - { series: 'pfdemod_state{stream="searching",state="acquiring"}', values: "1 0 1 0 1 0 1 0 1 0 1" }
      - { series: 'pfdemod_state{stream="searching",state="no-signal"}', values: "0 1 0 1 0 1 0 1 0 1 0" }
      - { series: 'pfdemod_state{stream="good",state="locked"}', values: "1x12" }
      - { series: 'pfdemod_state{stream="misset",state="rejected"}', values: "1x12" }
      - { series: 'pfdemod_state{stream="quiet",state="no-signal"}', values: "1x12" }
      - { series: 'pfdemod_heard_age_seconds{stream="quiet"}', values: "60+60x12" }
      - { series: 'pfdemod_gaps_total{stream="weak"}', values: "0x8 1 1" }
      - { series: 'pfdemod_gaps_total{stream="good"}', values: "3x12" }
    promql_expr_test:
      - expr: count by (alertname, source, stream) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PfdemodDaemonSilent",source="died"}', value: 1 }
          - { labels: '{alertname="PfdemodAccuracyLow",stream="weak"}', value: 1 }
          - { labels: '{alertname="PfdemodNotLocked",stream="searching"}', value: 1 }
          - { labels: '{alertname="PfdemodNotLocked",stream="misset"}', value: 1 }
          - { labels: '{alertname="PfdemodInputLost",stream="weak"}', value: 1 }
  - interval: 1m
    input_series:
      - { series: 'pfdemod_state{stream="dead",state="stalled"}', values: "0 1x60" }
      - { series: 'pfdemod_state{stream="forgotten",state="stalled"}', values: "0 1x10 stale" }
      - { series: 'pfdemod_state{stream="vanished",state="stalled"}', values: "0 0 stale" }
      - { series: 'pfdemod_state{stream="mended",state="stalled"}', values: "0 1x10 stale _x20 0x30" }
      - { series: 'pfdemod_state{stream="good",state="stalled"}', values: "0x60" }
      - { series: 'pfdemod_state{stream="dead",state="ended"}', values: "1 0x60" }
      - { series: 'pfdemod_state{stream="recording",state="stalled"}', values: "0x10 stale" }
      - { series: 'pfdemod_state{stream="recording",state="ended"}', values: "0 1x9 stale" }
    promql_expr_test:
      - expr: count by (alertname, stream) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - { labels: '{alertname="PfdemodInputStalled",stream="dead"}', value: 1 }
          - { labels: '{alertname="PfdemodInputStalled",stream="forgotten"}', value: 1 }
          - { labels: '{alertname="PfdemodInputStalled",stream="vanished"}', value: 1 }
  - interval: 1m
    input_series:
      - { series: 'pfdemod_destination_failing{destination="absent"}', values: "1x10" }
      - { series: 'pfdemod_destination_failing{destination="restarted"}', values: "0x8 1 1" }
      - { series: 'pfdemod_destination_dropped_frames_total{destination="refusing"}', values: "0+1x10" }
      - { series: 'pfdemod_destination_dropped_frames_total{destination="restarted"}', values: "7x10" }
    promql_expr_test:
      - expr: count by (alertname, destination) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PfdemodDestinationFailing",destination="absent"}', value: 1 }
          - { labels: '{alertname="PfdemodFramesDropped",destination="refusing"}', value: 1 }
