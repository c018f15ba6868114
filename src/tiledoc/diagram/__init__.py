"""Diagrams: YAML specs, checked against a build's results and rendered to self-contained HTML.

`figure` and `reuse` import neither pydantic nor PyYAML, so a build that changes nothing never loads
them.
"""
