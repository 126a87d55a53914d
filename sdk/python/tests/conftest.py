"""These tests need a running Caper, so run them with `npm test -- tests/sdk`."""

import json
import os
import shutil
from pathlib import Path
from uuid import uuid4

import pytest

from caper import CaperClient

SETTING = json.loads(os.environ["CAPER_TEST_SETTING"])


@pytest.fixture
def client():
    """As a user's program has it, from `client.json`."""
    return CaperClient()


@pytest.fixture
def workspace():
    return shutil.copytree(SETTING["template"], Path(SETTING["local"], str(uuid4())))
