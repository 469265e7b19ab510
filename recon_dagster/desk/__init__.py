"""The desk: web pages, a JSON API and reports over the casebook. It imports no workflow.

`app` puts it together. `pages` and `api` hold the routes, and stay thin: `work` and `reports` do the work.
`serving` has what every request needs.
"""
