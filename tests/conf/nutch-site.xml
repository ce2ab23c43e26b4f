<?xml version="1.0"?>
<configuration>
  <property><name>http.agent.name</name><value>newsbot</value></property>
  <property><name>http.agent.url</name><value>https://example.org/${http.agent.name}</value></property>
  <property><name>http.robots.agents</name><value>newsbot,examplebot</value></property>
  <property><name>http.robot.rules.allowlist</name><value>wiki.example.org</value></property>
  <property><name>http.proxy.password</name><value>s3cret</value></property>
  <property>
    <name>plugin.includes</name>
    <value>protocol-http|parse-html|index-(basic|anchor)|indexer-(solr|kafka)</value>
  </property>
</configuration>
