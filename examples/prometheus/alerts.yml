# Alert rules for the metrics of `pfdemod dashboard`. Set the P* threshold to suit the link.
groups:
  - name: pfdemod
    rules:
      - alert: PfdemodDashboardDown
        expr: up{job="pfdemod"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The dashboard at {{ $labels.instance }} does not answer, so no other alert can fire."

      # Not for an input where no daemon has run, such as the default one for GDV.
      - alert: PfdemodDaemonSilent
        expr: pfdemod_daemon_up == 0 and max_over_time(pfdemod_daemon_up[7d]) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The daemon at {{ $labels.source }} has stopped reporting."

      # A stream that is no longer reported counts too: a daemon that restarts has never heard of a dead radio.
      # A recording that ended is no dead radio.
      - alert: PfdemodInputStalled
        expr: >-
          last_over_time(pfdemod_state{state="stalled"}[7d]) unless pfdemod_state{state="stalled"} == 0
          unless ignoring (state) last_over_time(pfdemod_state{state="ended"}[7d]) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No input is reaching {{ $labels.stream }}."

      # A packet channel is quiet between its frames, so one that was heard within a day raises nothing.
      - alert: PfdemodNotLocked
        expr: >-
          sum without (state) (pfdemod_state{state=~"no-signal|acquiring|untrained|rejected"}) == 1
          unless pfdemod_heard_age_seconds < 86400
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.stream }} has input, but no signal that it can decide."

      # The interval's upper end, so that a few unlucky symbols raise nothing.
      - alert: PfdemodAccuracyLow
        expr: pfdemod_p_star_high_ratio < 0.99
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "P* on {{ $labels.stream }} is at most {{ $value | humanizePercentage }}."

      - alert: PfdemodInputLost
        expr: increase(pfdemod_gaps_total[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.stream }} has gaps in its input."

      - alert: PfdemodMessagesRejected
        expr: increase(pfdemod_rejected_messages_total[5m]) > 0 or increase(pfdemod_daemon_rejected_messages_total[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "The daemon at {{ $labels.source }} is rejecting messages. Its log names the cause."

      - alert: PfdemodFramesUnwritten
        expr: pfdemod_daemon_unwritten_frames > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The daemon at {{ $labels.source }} cannot write its frames. Is the disk full?"

      - alert: PfdemodDestinationFailing
        expr: pfdemod_destination_failing == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.destination }} takes no frames. The dashboard and the daemon's log name the cause."

      - alert: PfdemodFramesDropped
        expr: increase(pfdemod_destination_dropped_frames_total[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Frames for {{ $labels.destination }} are being dropped. The daemon's log says why."
