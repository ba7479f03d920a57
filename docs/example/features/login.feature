Feature: Signing in

  Background:
    Given a customer named "reader"

  @smoke
  Scenario: The right password
    When "reader" signs in
    Then the shop accepts

  Scenario: A wrong password
    When "reader" signs in with a wrong password
    Then the shop refuses with 401 "wrong name or password"
