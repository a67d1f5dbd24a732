"""A radquorum server, from Python: `Client(url, token).project("head").cases(site="A")`."""

from radquorum.client.connection import ApiError
from radquorum.client.project import Client, Project

__all__ = ["ApiError", "Client", "Project"]
