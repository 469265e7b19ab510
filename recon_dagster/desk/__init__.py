"""The desk: web pages, a JSON API and reports over the casebook. Only `extraction` knows a workflow.

`app` puts it together. `pages` and `api` hold the routes, and stay thin: `queue`, `overview`, `results`,
`uploads` and `reports` do the work. `access` and `accounts` say who may do what.
"""
