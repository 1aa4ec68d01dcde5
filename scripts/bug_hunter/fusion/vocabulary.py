"""What merging knows about the language of bug reports."""

# Words that any report may hold, whatever it is about.
FILLER = """
a about all also an and any are as at be because been being both but by can could did do does doesn
don each either for from had has have here how i if in instead into is isn it its just may might
more most must no nor not now of on only or other rather s shall should so some such t than that
the their them then there these they this those to too very via was we were what when where whether
which while who whose will with without won would you
bug cause caused causes causing code consider currently due function issue lead leading leads like
likely make makes making method need needs possible possibly potential potentially problem use used
uses using
aber auf bei das dem den der des die ein eine für ist kann mit nicht oder und von wenn wird zu
au avec ce con dans de del du el en es est et la las le les los ne não para pas peut por pour puede
que qui se si sur um uma un una une
без в для если и из или к как может на не но от по при приводит приведёт с то что это функция
або від до з коли може під про у це що які який і є
się być że może için değil çünkü của có không khi là một này sẽ thể trong và được để
yang untuk dengan tidak dapat dari pada che della nel può het een niet wordt voor
और का कि की के को गई गए गया जा जाता जाती जाते जो था नहीं पर में यह रहा सकता सकती से है हैं हो होता
أن إلى التي الذي تم على عن عند في قد لا مما من هذا هذه يتم يمكن است از با به در را که این
את של על לא זה είναι και με να στο στην την της το του από δεν
"""

# The same for scripts that are written without spaces.
UNSPACED_FILLER = """
可能 导致 導致 存在 问题 問題 没有 沒有 函数 函數 这里 此处 进行 进而 造成 引发 应该 需要 使用 风险
代码 发生 出现 的 了 会 會 在 被 将 时 時 未 是 和 可能性 関数 発生 場合
합니다 습니다 됩니다 입니다 발생 오류 문제 가능성 함수
ทำให้ อาจ การ ความ ที่ ไม่ ได้ เกิด เมื่อ และ ของ ฟังก์ชัน ปัญหา
"""

# Words that are found in reports of all sorts of bugs, and so say little about this one.
COMMON = """
after allow always before behavior behaviour call case check correct data error fail failure handle
missing never new proper result return same set still unexpected value variable wrong
"""

# Each line holds words that reviewers use for the same thing.
SYNONYMS = """
check validate verify guard sanitize sanitise unchecked unvalidated unsanitized unverified
crash panic throw thrown raise exception
missing lack omit forget forgot absent
wrong incorrect invalid
ignore swallow discard suppress drop
concatenate interpolate fstring splice
close release free unclosed
loop iterate iteration
last final
item element entry
argument parameter param arg
delete remove
log logger logged logging
lock mutex
untrusted attacker usercontrolled usersupplied
build built construct
typo misspell misspelled misspelt misspelling
duplicate twice
stale outdated
invert reverse opposite negate
"""

# Each line holds words that name one kind of bug. Two reports that name different kinds are
# seldom about one bug, however many names from the code they share.
KINDS = """
null none nil nullptr nonetype nullpointerexception npe dereference deref 空指 判空 为空 ヌル
injection inject sqli xss unescaped parameterized parameterised 注入 инъекция インジェクション
race racy toctou unsynchronized atomic threadsafe concurrent 竞争 竞态 競合 гонка гонки
deadlock 死锁 デッドロック взаимоблокировка
leak unclosed 泄漏 泄露 リーク утечка
bounds offbyone outofbounds outofrange indexerror fencepost 越界
overflow underflow wraparound 溢出 オーバーフロー переполнение
divide division divisor denominator zerodivisionerror 除零 除以 除数 除算 деление
authorization authorisation unauthorized permission privilege ownership idor 权限 越权 権限
traversal 穿越
deserialize deserialise pickle unpickle 反序
await unawaited
infinite forever endless 死循
timeout 超时 タイムアウト таймаут
hardcode 硬编
quadratic
timing constanttime
"""

# What an injection goes into. Reports of two of these share most of their words, and no bug.
INJECTION_TARGETS = {
    "sql": r"sql|ldap|xpath",
    "shell": r"shell|command|subprocess|os\.system|命令|コマンド|команд",
    "page": r"xss|html|cross.site.script",
}
