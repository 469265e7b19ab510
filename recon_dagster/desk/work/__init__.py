"""What the pages, the API and the reports look up and do. Nothing here knows of HTTP."""
