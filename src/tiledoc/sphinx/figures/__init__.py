"""The ``diagram`` directive and the gallery."""
