from recon_dagster.cli.main import main

main()
