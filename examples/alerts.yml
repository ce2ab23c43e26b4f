# Alert rules for the file that `nutch-bridge health --prometheus` writes. See docs/health.md.
groups:
  - name: nutch-bridge
    rules:
      - alert: CrawlHealthRuleBroken
        expr: nutch_bridge_rule_state{state="broken"} == 1
        labels:
          severity: warning
        annotations:
          summary: "The crawl {{ $labels.crawl }} breaks the rule {{ $labels.rule }}"
          description: "For the numbers and the next step, run: nutch-bridge health -c {{ $labels.crawl }}"

      # node_exporter serves the last file for ever, so old good news must not pass for new.
      - alert: CrawlHealthNotChecked
        expr: time() - nutch_bridge_health_timestamp_seconds > 3 * 3600
        labels:
          severity: warning
        annotations:
          summary: "Nothing has checked the crawl {{ $labels.crawl }} for three hours"

      - alert: CrawlImportsIncomplete
        expr: nutch_bridge_last_import_outcome{outcome="partial"} == 1
        for: 1d
        labels:
          severity: info
        annotations:
          summary: "For a day, each import of {{ $labels.crawl }} has left something undone"
