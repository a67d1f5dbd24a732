"""Serves pyop, an OpenID Connect provider from another project, on loopback.

The protocol is all pyop's. This gives it addresses, a sign-in form and a way to alter its tokens.
"""

import json
import threading
from collections import defaultdict

from Cryptodome.PublicKey import RSA
from flask import Flask, redirect, request
from jwkest.jwk import RSAKey
from jwkest.jws import JWS
from jwkest.jwt import JWT
from oic.oauth2.message import AuthorizationErrorResponse
from pyop import provider
from pyop.authz_state import AuthorizationState
from pyop.subject_identifier import HashBasedSubjectIdentifierFactory
from pyop.userinfo import Userinfo
from werkzeug.serving import make_server

CLIENT_ID, CLIENT_SECRET = "radquorum", "a-secret"
_FORM = """<form method="post"><input name="sub"><button>Continue</button></form>"""


def new_key():
    return RSAKey(key=RSA.generate(2048), kid="one", alg="RS256", use="sig")


class Provider:
    """Whoever types a name is that person."""

    key = new_key()

    def __init__(self):
        #: Each person's claims, which pyop gives in UserInfo and never in the ID token.
        self.people = defaultdict(dict)
        #: Claims that are laid over the next ID tokens' own.
        self.id_token, self.signing_key = {}, self.key
        app = Flask(__name__)
        self._server = make_server("127.0.0.1", 0, app, threaded=True)
        issuer = f"http://127.0.0.1:{self._server.port}"
        self.settings = {
            "RADQUORUM_OIDC_ISSUER": issuer,
            "RADQUORUM_OIDC_CLIENT_ID": CLIENT_ID,
            "RADQUORUM_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "RADQUORUM_OIDC_NAME": "Hospital",
        }
        description = {
            "issuer": issuer.replace("http:", "https:"),  # It insists, but only at the start.
            "authorization_endpoint": f"{issuer}/authorise",
            "token_endpoint": f"{issuer}/token",
            "userinfo_endpoint": f"{issuer}/userinfo",
            "jwks_uri": f"{issuer}/keys",
            "scopes_supported": ["openid", "email"],
        }
        self._client = {"client_secret": CLIENT_SECRET, "response_types": ["code"]}
        state = AuthorizationState(HashBasedSubjectIdentifierFactory("salt"))
        self._pyop = pyop = provider.Provider(
            self.key, description, state, {CLIENT_ID: self._client}, Userinfo(self.people)
        )
        self.description = pyop.configuration_information
        self.description["issuer"] = issuer
        app.add_url_rule("/.well-known/openid-configuration", "about", self.description.to_dict)
        app.add_url_rule("/keys", "keys", lambda: pyop.jwks)
        app.route("/authorise", methods=["GET", "POST"])(self._authorise)
        app.post("/token")(self._token)
        app.get("/userinfo")(self._userinfo)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def _authorise(self):
        # The platform's port is not known until its test has started.
        self._client["redirect_uris"] = [request.args["redirect_uri"]]
        asked = self._pyop.parse_authentication_request(request.query_string.decode())
        if request.method == "GET":
            return _FORM
        answer = AuthorizationErrorResponse(error="access_denied", state=asked["state"])
        if person := request.form.get("sub"):
            answer = self._pyop.authorize(asked, person)
        return redirect(answer.request(asked["redirect_uri"]), 303)

    def _token(self):
        answer = self._pyop.handle_token_request(request.get_data(as_text=True), request.headers)
        if self.id_token or self.signing_key is not self.key:
            claims = JWT().unpack(answer["id_token"]).payload() | self.id_token
            signer = JWS(json.dumps(claims), alg="RS256")
            answer["id_token"] = signer.sign_compact([self.signing_key])
        return answer.to_dict()

    def _userinfo(self):
        return self._pyop.handle_userinfo_request("", request.headers).to_dict()
