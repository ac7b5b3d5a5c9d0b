"""Draws a promo video from pictures, a template and a destination preset."""
