"""What the tests of replicas share."""

from tests.e2e.case import GCD, Case
from tests.harness.farm import Authority, Replica, dagc


class FarmCase(Case):
    def setUp(self):
        super().setUp()
        self.authority = Authority(self.folder)

    def replica(self, *flags):
        return self.enterContext(Replica(self.authority, "--jobs=1", *flags))

    def emit(self, replica, source=None, **variables):
        environment = replica.environment | {k: str(v) for k, v in variables.items()}
        return dagc(environment, "emit", stdin=source or GCD.read_bytes())

    def assert_compiles(self, replica, source=None, **variables):
        expected = self.output("emit", stdin=source or GCD.read_bytes())
        self.assertTrue(self.succeeds(self.emit(replica, source, **variables)) == expected)
