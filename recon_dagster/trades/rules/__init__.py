"""From an e-mail's text to trades, and from trades to breaks. No I/O.

`layout` splits the text into messages and tables. `grids` and `prose` find each message's legs, and
`mentions` and `names` what it says about them. `scope` works out which legs a mention is about, and
`extract` puts the messages together. Where wording could mean two things, a rule gives no value and says why.

Then the test is turned round. `accounts` finds the text that became a value, and `unread` requires the rest
to be courtesy, or wording that `wording.toml` lists. All else is left for a person.
"""
