# Definitions that stand in front of jq's own. Each sees only those above it, and
# an expression gets only those that it needs. Operators here are plain jq.

def _checked(paths): . as $input | getpath(path(paths) | _check_path($input));
def _plain_setpath($path; $value): setpath($path; $value);
def setpath($path; $value): . as $input | _plain_setpath($path | _check_path($input); $value);

def tonumber: _tonumber;
def abs: _abs;
def fabs: _abs;
def floor: _floor;
def ceil: _ceil;
def trunc: _trunc;
def round: _round;

def _plain_add: add;
def add: if type == "object" then [.[]] end | if _needs_exact_sum then _sum else _plain_add end;
def add(f): [f] | add;

def _ranks(f): map([f]) | _rank_numbers;
def sort_by(f): _sort_by(_ranks(f));
def min_by(f): _min_by(_ranks(f));
def max_by(f): _max_by(_ranks(f));
def sort: sort_by(.);
def min: min_by(.);
def max: max_by(.);

def IN(source; candidates): any(_eq(source; candidates); .);
def IN(candidates): IN(.; candidates);

def localtime: gmtime;
def strflocaltime($format): strftime($format);
def strptime($format): _parse_in_utc($format) as [$seconds, $fraction] | $seconds | gmtime | .[5] += $fraction;
.
