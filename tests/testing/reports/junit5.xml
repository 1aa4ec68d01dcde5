<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="JUnit Jupiter" tests="2" skipped="0" failures="0" errors="1" time="0.032" timestamp="2027-01-02T13:14:40">

<testcase name="one()" classname="com.shop.CartTest" time="0.01">
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]/[class:com.shop.CartTest]/[method:one()]
display-name: one()
]]></system-out>
</testcase>
<testcase name="empty()" classname="com.shop.CartTest" time="0">
<error message="no items" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: no items
	at com.shop.Cart.first(Cart.java:5)
	at com.shop.CartTest.empty(CartTest.java:4)
	at java.base/java.lang.reflect.Method.invoke(Method.java:569)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1511)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1511)
Caused by: java.lang.ArrayIndexOutOfBoundsException: Index 0 out of bounds for length 0
	at com.shop.Cart.pick(Cart.java:7)
	at com.shop.Cart.first(Cart.java:4)
	... 74 more
]]></error>
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]/[class:com.shop.CartTest]/[method:empty()]
display-name: empty()
]]></system-out>
</testcase>
<system-out><![CDATA[
unique-id: [engine:junit-jupiter]
display-name: JUnit Jupiter
]]></system-out>
</testsuite>
