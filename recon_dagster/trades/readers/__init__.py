"""From an e-mail to trades, and from the two reference files to records.

`emails` turns any saved e-mail into one text, and every span is a place in it. `extraction` reads that text:
`tables` and `prose` find what each message says, `thread` puts the messages together, `unread` lists what is
left for a person, and `model` asks a language model about that. `corrections` applies people's decisions.
Where wording could mean two things, a reader gives no value and says why.
"""
