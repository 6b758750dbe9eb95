"""What the tests of the caches share."""

from tests.e2e.case import OBJECT, Case


def misses(response):
    return [function["name"] for function in response["functions"] if not function["cache_hit"]]


class CacheCase(Case):
    def emit(self, source, *flags, daemon=None):
        """Also checks the result against a compile without caches."""
        response = (daemon or self.daemon).json("emit", *OBJECT, *flags, stdin=source)
        cold = self.daemon.json("emit", *OBJECT, *flags, "--no-cache", stdin=source)
        self.assertEqual(response["data"], cold["data"])
        return response
