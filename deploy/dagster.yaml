# Dagster's instance for several machines. It goes in $RECON_HOME/dagster/ on each of them.
telemetry:
  enabled: false

nux:
  enabled: false

# The URL starts with postgresql+psycopg2://, which names the driver that dagster-postgres brings.
storage:
  postgres:
    postgres_url:
      env: DAGSTER_POSTGRES_URL

# Fetch runs carry the tag dagster-celery/queue=fetch. All others need the warehouse.
run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker:
      env: CELERY_BROKER_URL
    backend:
      env: CELERY_RESULT_BACKEND
    default_queue: warehouse

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    # No more than the warehouse worker's --concurrency, or a run may time out while it waits to start.
    max_concurrent_runs: 4
    dequeue_interval_seconds: 2

run_monitoring:
  enabled: true
  poll_interval_seconds: 10
  start_timeout_seconds: 300
  max_runtime_seconds: 3600

retention:
  sensor:
    purge_after_days:
      skipped: 2
