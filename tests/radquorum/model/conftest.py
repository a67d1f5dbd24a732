import pytest


@pytest.fixture(autouse=True, scope="package")
def one_thread():
    """Other tests run beside these, and waiting threads would only spin."""
    import torch

    torch.set_num_threads(1)
