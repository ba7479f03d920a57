from pytest_gherkinreports import attach, then, when


@when("I order:", target_fixture="response")
def order(client, datatable):
    lines = [{"title": title, "copies": int(copies)} for title, copies in datatable[1:]]
    return client.send("/orders", {"lines": lines})


@when("I order {int} copy/copies of {string}", target_fixture="response")
def order_one_title(copies, title, client):
    return client.send("/orders", {"lines": [{"title": title, "copies": copies}]})


@then("the total is {price}")
def check_total(total, response):
    attach(response.body, name="Receipt")
    assert response.body["total"] == total
