"""From an e-mail's text to trades, and from trades to breaks. No I/O.

`layout` splits the text into messages and tables. `grids` and `prose` find each message's legs, and
`mentions` and `names` what it says about them. `scope` works out which legs a mention is about, and
`extract` puts the messages together. Whatever looks like a trade and is left over becomes a doubt
(`doubts`, `changes`). Where wording could mean two things, a rule gives no value and says why.
"""
