"""The one place that talks to a language model. It knows no workflow, and is off until a model is set.

A workflow describes a `Task`, and lists `engine.fetch.LANGUAGE_MODEL` among its services.
When it compares, it builds the task's question, returns it as a `Fetch`, and uses what `Model.recall` has.
"""
