"""Renderers and their templates."""
