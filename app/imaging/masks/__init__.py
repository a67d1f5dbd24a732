"""Masks on the acquired grid of a series: their storage, their 3D tools and their files."""
