"""Promo videos as jobs that are bounded, stoppable and explainable."""
