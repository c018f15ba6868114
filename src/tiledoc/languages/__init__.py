"""The languages in which a kernel can be written."""
