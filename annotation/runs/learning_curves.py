"""SVG coordinates of a learning curve. A template renders it, not matplotlib, since the page polls every 2 seconds."""

import math
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 40, 470, 26, 236


def build_learning_curve(points: list[dict[str, float]]) -> dict[str, Any] | None:
    """Return the lines and ticks, with loss on the left axis and perplexity, its exponential, on the right."""
    lines = {
        name: [(point["step"], point[name]) for point in points if name in point] for name in ("train_loss", "dev_loss")
    }
    losses = [loss for line in lines.values() for _, loss in line]
    if not losses:
        return None
    step_ticks, loss_ticks = _compute_ticks(points[-1]["step"]), _compute_ticks(max(losses))

    def format_x(step: float) -> str:
        return f"{LEFT + (RIGHT - LEFT) * step / step_ticks[-1]:.1f}"

    def format_y(loss: float) -> str:
        return f"{BOTTOM - (BOTTOM - TOP) * loss / loss_ticks[-1]:.1f}"

    return {
        "lines": {
            name: " ".join(f"{format_x(step)},{format_y(loss)}" for step, loss in line) for name, line in lines.items()
        },
        "steps": [{"x": format_x(step), "label": f"{step:,.0f}"} for step in step_ticks if step.is_integer()],
        "losses": [
            {"y": format_y(loss), "loss": f"{loss:g}", "perplexity": _format_perplexity(loss)} for loss in loss_ticks
        ],
        "best": _format_perplexity(min(loss for _, loss in lines["dev_loss"])) if lines["dev_loss"] else None,
    }


def _compute_ticks(maximum: float) -> list[float]:
    """Return round tick values that cover 0 to `maximum` in at most six intervals."""
    maximum = maximum or 1
    power = 10.0 ** math.floor(math.log10(maximum / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if maximum / (power * factor) <= 6)
    return [step * index for index in range(math.ceil(maximum / step) + 1)]


def _format_perplexity(loss: float) -> str:
    value = math.exp(min(loss, 700))
    return f"{value:,.0f}" if 100 <= value < 1e6 else f"{value:.3g}"
