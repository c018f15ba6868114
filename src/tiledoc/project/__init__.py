"""A project's inputs, records and cache, and the stages that lead from pages to results."""
