"""A small OpenID Connect provider: discovery, the code flow with PKCE, and signed ID tokens."""

import hashlib
import secrets
import threading
import time
from base64 import urlsafe_b64encode
from urllib.parse import unquote_plus, urlencode

from flask import Flask, redirect, request
from joserfc import jwt
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server

CLIENT_ID, CLIENT_SECRET = "radquorum", "a secret"
_FORM = """<form method="post"><input name="sub"><button>Continue</button></form>"""


def new_key():
    return RSAKey.generate_key(2048, {"kid": "one"})


class Provider:
    """Whoever types a subject is that subject. `claims` are laid over the next tokens' own."""

    def __init__(self):
        self.key = self.signing_key = new_key()
        self.claims, self._codes = {}, {}
        app = Flask(__name__)
        app.get("/.well-known/openid-configuration")(self._describe)
        app.route("/authorise", methods=["GET", "POST"])(self._authorise)
        app.post("/token")(self._token)
        app.get("/keys")(lambda: {"keys": [self.key.as_dict(private=False)]})
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.issuer = f"http://127.0.0.1:{self.server.port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    @property
    def settings(self):
        return {
            "RADQUORUM_OIDC_ISSUER": self.issuer,
            "RADQUORUM_OIDC_CLIENT_ID": CLIENT_ID,
            "RADQUORUM_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "RADQUORUM_OIDC_NAME": "Hospital",
        }

    def _describe(self):
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorise",
            "token_endpoint": f"{self.issuer}/token",
            "jwks_uri": f"{self.issuer}/keys",
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        }

    def _authorise(self):
        if request.method == "GET":
            return _FORM
        answer = {"error": "access_denied"}
        if subject := request.form.get("sub"):
            answer = {"code": secrets.token_hex(8)}
            self._codes[answer["code"]] = request.args.to_dict(), subject
        query = urlencode(answer | {"state": request.args["state"]})
        return redirect(f"{request.args['redirect_uri']}?{query}")

    def _token(self):
        form, client = request.form, request.authorization
        asked, subject = self._codes.pop(form["code"], ({}, None))
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = urlsafe_b64encode(digest).rstrip(b"=").decode(), form["redirect_uri"]
        if (client.username, unquote_plus(client.password)) != (CLIENT_ID, CLIENT_SECRET):
            return {"error": "invalid_client"}, 401
        if proof != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return {"error": "invalid_grant"}, 400
        claims = {"iss": self.issuer, "sub": subject, "aud": CLIENT_ID, "nonce": asked["nonce"]}
        claims |= {"iat": int(time.time()), "exp": int(time.time()) + 300} | self.claims
        token = jwt.encode({"alg": "RS256", "kid": "one"}, claims, self.signing_key)
        return {"access_token": "unused", "token_type": "Bearer", "id_token": token}
