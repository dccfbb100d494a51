"""Inspecting minds and putting them right."""
