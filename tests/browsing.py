from contextlib import contextmanager


@contextmanager
def hold_requests(page, url_pattern):
    """Delay requests that match `url_pattern` until the block exits, to simulate a slow connection."""
    pending_routes, is_released = [], False
    page.route(url_pattern, lambda route: route.continue_() if is_released else pending_routes.append(route))
    yield
    is_released = True
    for route in pending_routes:
        route.continue_()
