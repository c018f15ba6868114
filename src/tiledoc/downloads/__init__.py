"""The scripts that readers download, and the wheel of tiledoc that they need."""
