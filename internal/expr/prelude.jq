# Definitions that stand in front of jq's own. Each sees only those above it, and
# an expression gets only those that it needs. Operators here are plain jq.

def _checked(paths): . as $input | getpath(path(paths) | _check_path($input));
def _plain_setpath($path; $value): setpath($path; $value);
def setpath($path; $value): . as $input | _plain_setpath($path | _check_path($input); $value);
def _plain_pick(paths): pick(paths);
def pick(paths): _plain_pick(_checked(paths));
def _plain_fromstream(events): fromstream(events);
def fromstream(events): _plain_fromstream(events | (.[0] | _check_path(null)) as $_ | .);
def _plain_getpath($path): getpath($path);
def getpath(paths): _plain_getpath(paths | _check_index($__allowance));

# Whatever deletes works on a copy. An update deletes only if f gives nothing,
# which is rare, so it is tried without one first.
def _copy: _private_copy($__allowance);
def _plain_delpaths($paths): delpaths($paths);
def delpaths($paths): _copy | _plain_delpaths($paths | _check_index($__allowance));
def del(f): delpaths([path(f)]);
def _update(paths; f): first((label $deletes | paths |= (f, break $deletes)), (_copy | paths |= (f | _copy)));
def map_values(f): _update(.[]; f);
def _plain_walk(f): walk(f);
def walk(f): _copy | _plain_walk(f | _copy);

def tonumber: _tonumber;
def abs: _abs;
def fabs: _abs;
def floor: _floor;
def ceil: _ceil;
def trunc: _trunc;
def round: _round;

def _plain_add: add;
def add: if type == "object" then [.[]] end | if _needs_exact_sum then _sum($__allowance) else _plain_add end;
def add(f): [f] | add;

def _ranks(f): map([f]) | _rank_numbers;
def sort_by(f): _sort_by(_ranks(f));
def min_by(f): _min_by(_ranks(f));
def max_by(f): _max_by(_ranks(f));
def group_by(f): _group_by(map([f]));
def unique_by(f): _unique_by(map([f]));
def sort: sort_by(.);
def min: min_by(.);
def max: max_by(.);

def IN(source; candidates): any(_eq($__allowance; source; candidates); .);
def IN(candidates): IN(.; candidates);

def _plain_index(rows; key): INDEX(rows; key);
def INDEX(rows; key): _plain_index(rows; key | tostring);
def INDEX(key): INDEX(.[]; key);

def fromdate: _unix_seconds;
def fromdateiso8601: _unix_seconds;
def localtime: gmtime;
def strflocaltime($format): strftime($format);
def strptime($format): _parse_in_utc($format) as [$seconds, $fraction] | $seconds | gmtime | .[5] += $fraction;
.
