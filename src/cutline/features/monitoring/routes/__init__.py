"""The routes."""

from fastapi import APIRouter

from cutline.features.monitoring.routes import alerts, statistics

router = APIRouter()
router.include_router(statistics.router)
router.include_router(alerts.router)
