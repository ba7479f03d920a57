Feature: Scenarios that are wrong
  Each of these fails with the class "input".

  Scenario: A step is undefined
    When I search for "Emma"
    And I put 2 copies of "Emma" on my wish list
    Then I find 0 books

  Scenario: A step is pending
    When I pay with a gift card

  Scenario: A step is ambiguous
    When I return 2 books

  Scenario: An argument does not convert
    When I ask for delivery on 2031-02-30

  Scenario: A fixture is missing
    When I print a label

  Scenario: A scenario calls itself
    When I start over
