% The meaning of every predicate that a question may use, written apart from the Python evaluator.
% rel(X, Y) says that Y is the rel of X.

:- dynamic parent/2, friend_/2, gender/2, dob/2, job/2, hobby/2, question/4.

female(P) :- gender(P, "female").
male(P) :- gender(P, "male").

friend(X, Y) :- friend_(X, Y) ; friend_(Y, X).
child(X, Y) :- parent(Y, X).
% Each pair once: two shared parents would double the solutions at every hop.
sibling(X, Y) :- setof(S, P^(parent(X, P), parent(S, P), S \== X), All), member(Y, All).
married(X, Y) :- setof(S, C^(parent(C, X), parent(C, S), S \== X), All), member(Y, All).

mother(X, Y) :- parent(X, Y), female(Y).
father(X, Y) :- parent(X, Y), male(Y).
daughter(X, Y) :- child(X, Y), female(Y).
son(X, Y) :- child(X, Y), male(Y).
sister(X, Y) :- sibling(X, Y), female(Y).
brother(X, Y) :- sibling(X, Y), male(Y).
wife(X, Y) :- married(X, Y), female(Y).
husband(X, Y) :- married(X, Y), male(Y).

up(0, X, X).
up(N, X, Y) :- N > 0, M is N - 1, parent(X, P), up(M, P, Y).
down(0, X, X).
down(N, X, Y) :- N > 0, M is N - 1, parent(C, X), down(M, C, Y).

grandparent(X, Y) :- up(2, X, Y).
grandmother(X, Y) :- up(2, X, Y), female(Y).
grandfather(X, Y) :- up(2, X, Y), male(Y).
great_grandparent(X, Y) :- up(3, X, Y).
great_grandmother(X, Y) :- up(3, X, Y), female(Y).
great_grandfather(X, Y) :- up(3, X, Y), male(Y).
grandchild(X, Y) :- down(2, X, Y).
granddaughter(X, Y) :- down(2, X, Y), female(Y).
grandson(X, Y) :- down(2, X, Y), male(Y).
great_grandchild(X, Y) :- down(3, X, Y).
great_granddaughter(X, Y) :- down(3, X, Y), female(Y).
great_grandson(X, Y) :- down(3, X, Y), male(Y).

ancestors_sibling(N, X, Y) :- up(N, X, Elder), sibling(Elder, Y).
aunt(X, Y) :- ancestors_sibling(1, X, Y), female(Y).
uncle(X, Y) :- ancestors_sibling(1, X, Y), male(Y).
great_aunt(X, Y) :- ancestors_sibling(2, X, Y), female(Y).
great_uncle(X, Y) :- ancestors_sibling(2, X, Y), male(Y).
second_aunt(X, Y) :- ancestors_sibling(3, X, Y), female(Y).
second_uncle(X, Y) :- ancestors_sibling(3, X, Y), male(Y).
niece(X, Y) :- sibling(X, S), parent(Y, S), female(Y).
nephew(X, Y) :- sibling(X, S), parent(Y, S), male(Y).

cousin(X, Y) :- ancestors_sibling(1, X, S), parent(Y, S), Y \== X.
second_cousin(X, Y) :- parent(X, P), cousin(P, C), parent(Y, C), Y \== X.
cousins_child(X, Y) :- cousin(X, C), parent(Y, C), Y \== X.
female_cousin(X, Y) :- cousin(X, Y), female(Y).
male_cousin(X, Y) :- cousin(X, Y), male(Y).
female_second_cousin(X, Y) :- second_cousin(X, Y), female(Y).
male_second_cousin(X, Y) :- second_cousin(X, Y), male(Y).
female_first_cousin_once_removed(X, Y) :- cousins_child(X, Y), female(Y).
male_first_cousin_once_removed(X, Y) :- cousins_child(X, Y), male(Y).

mother_in_law(X, Y) :- married(X, S), parent(S, Y), female(Y).
father_in_law(X, Y) :- married(X, S), parent(S, Y), male(Y).
sister_in_law(X, Y) :- married(X, S), sibling(S, Y), female(Y).
brother_in_law(X, Y) :- married(X, S), sibling(S, Y), male(Y).
daughter_in_law(X, Y) :- parent(C, X), married(C, Y), female(Y).
son_in_law(X, Y) :- parent(C, X), married(C, Y), male(Y).

born_before(A, B) :- dob(A, DateA), dob(B, DateB), DateA @< DateB.
older(A, B, Y) :- born_before(A, B), Y = A ; born_before(B, A), Y = B.
younger(A, B, Y) :- born_before(A, B), Y = B ; born_before(B, A), Y = A.

% question(Number, Answer, Goals, Stated) holds its goals in the order they run.
% Derived is a list of code lists, which cross into Python whatever characters they hold.
mismatch(Number, Derived) :-
    question(Number, Answer, Goals, Stated),
    solutions(Goals, Answer, [[]], [], Found),
    maplist(as_text, Found, Texts),
    sort(Texts, Sorted),
    \+ sort(Stated, Sorted),
    maplist(string_codes, Sorted, Derived).

% Runs one goal at a time, and keeps only the distinct bindings that later goals need, since the
% number of paths through a long chain grows exponentially while the number of people does not.
solutions([], Answer, Rows, Bound, Found) :-
    findall(Answer, member(Bound, Rows), Found).
solutions([Goal|Later], Answer, Rows, Bound, Found) :-
    term_variables(Bound-Goal, Seen),
    term_variables(Answer-Later, Needed),
    include(occurs_in(Needed), Seen, Kept),
    findall(Kept, (member(Bound, Rows), call(Goal)), All),
    sort(All, Distinct),
    solutions(Later, Answer, Distinct, Kept, Found).

occurs_in(Variables, Variable) :- member(Other, Variables), Other == Variable, !.

as_text(Value, Text) :- var(Value) -> Text = "_" ; term_text(Value, Text).
term_text(Value, Text) :- number(Value) -> number_string(Value, Text) ; Text = Value.
