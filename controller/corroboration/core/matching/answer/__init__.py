"""The rule "answer": two values give the same answer to the topic's question.

`question` reads what is asked, `sentences` picks the sentence that answers it, `spans` finds the
answer in that sentence, and `comparison` compares two answers and the words around them.
"""
