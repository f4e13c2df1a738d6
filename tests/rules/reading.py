from harvester.rules.extract import extract
from harvester.rules.loader import load_rules
from harvester.web.markup import Markup

URL = "http://site.test/dir/page"


def read(page, rules=None, layers=None, seconds=1.0):
    return extract(load_rules(rules, layers), Markup(URL, page.encode()), seconds)


def records(page, rules=None, layers=None):
    return [record for found in read(page, rules, layers).rows.values() for record in found]


def rule(layers, fields=""):
    return f"[[rule]]\nname = 'r'\nlayers = [{layers}]\n[rule.fields]\n{fields}"
