telemetry:
  enabled: false

nux:
  enabled: false

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    max_concurrent_runs: 4

run_monitoring:
  enabled: true
  start_timeout_seconds: 300
  max_runtime_seconds: 3600

# Dagster retries a run whose process died. A failed step stays pending in the warehouse,
# and the sensors plan it again.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false

retention:
  sensor:
    purge_after_days:
      skipped: 2
