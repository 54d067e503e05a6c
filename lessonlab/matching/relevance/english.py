"""English words that say little about what is going on, known before any history is read."""

STOP_WORDS = """
a about above after again all also am an and any are aren as at be because been being below between
both but by can could d did didn do does doesn doing don down during each etc few for from further
had has have having he her here him his how i if in into is isn it its itself just let ll m may me
might more most much must my no nor not now of off ok okay on once one only or other our out over
own please re s same shall she should so some still such t than that the their them then there
these they this those through to too under until up us ve very via was wasn we were what when where
which while who why will with won would yeah yes yet you your
"""
"""Left out altogether, so that the words on either side make a pair."""

EVERYDAY_WORDS = """
add agent already always avoid better case change check code command complete context correct
create current detection directory done error example existing file find first fix follow function
get give go good help include instead keep know lesson like line list look make name need never new
next outcome output pattern problem read related result return rule run see session set show signal
start state step take task test thing think time tool try two type update use used user using value
want way work write wrong
"""
"""Found in any lesson and any coding session. They count for less, except in a pair."""
