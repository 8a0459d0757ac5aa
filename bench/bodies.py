"""Seeded JSON bodies that look like a payments API's: invoices with ids, amounts and some words."""
import json
import random

WORDS = "monthly seat storage support transfer overage credit region priority archive backup licence".split()


class Bodies:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.requests = {"small": self.invoice(300), "large": self.invoice(8_000)}
        self.answers = {"small": self.invoice(800), "large": self.invoice(28_000), "huge": self.invoice(1 << 20)}

    def invoice(self, size: int) -> str:
        """At least `size` bytes, and less than one line more."""
        invoice = {"invoice": f"in_{self.random.randbytes(10).hex()}", "account": f"acct_{self.random.randbytes(6).hex()}",
                   "paid": False, "memo": None, "lines": []}
        length = len(self._text(invoice))
        while length < size:
            invoice["lines"].append({"line": f"il_{self.random.randbytes(4).hex()}", "cents": self.random.randrange(100, 500_000),
                                     "description": " ".join(self.random.sample(WORDS, 2)), "taxRate": self.random.choice([0, 0.07, 0.19])})
            length += len(self._text(invoice["lines"][-1])) + 1
        return self._text(invoice)

    @staticmethod
    def _text(value) -> str:
        return json.dumps(value, separators=(",", ":"))
