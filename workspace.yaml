load_from:
  - python_module:
      module_name: recon_dagster.definitions
      location_name: recon
