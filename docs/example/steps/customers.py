from pytest_gherkinreports import attach, call, given, mask, when


@given("a customer named {string}")
def add_customer(name, shop, password):
    attach(f"{name} has the password {password}", name="Account")  # The reports show it masked.
    with shop.transaction() as db:
        db.execute("INSERT INTO customers (name, password) VALUES (?, ?)", [name, password])


@when("{string} signs in", target_fixture="response")
def sign_in(name, client, password):
    response = client.send("/sessions", {"name": name, "password": password})
    if token := response.body.get("token"):
        mask(token)
        client.headers["Authorization"] = f"Bearer {token}"
    return response


@when("{string} signs in with a wrong password", target_fixture="response")
def sign_in_wrongly(name, client):
    return sign_in(name, client, "not-the-right-one")


@given("I am signed in")
def signed_in():
    call("../features/login.feature", scenario="The right password")
