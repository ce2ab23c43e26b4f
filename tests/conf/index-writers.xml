<?xml version="1.0" encoding="UTF-8"?>
<writers xmlns="http://lucene.apache.org/nutch">
  <writer id="search" class="org.apache.nutch.indexwriter.solr.SolrIndexWriter">
    <parameters>
      <param name="type" value="http"/>
      <param name="url" value="https://nutch:s3cret,s3cret@solr1:8983/solr/pages/, https://solr2:8983/solr/pages?key=s3cret"/>
      <param name="password" value="s3cret"/>
    </parameters>
    <mapping>
      <copy><field source="title" dest="title,search"/><field source="content" dest="search"/></copy>
      <rename><field source="content" dest="body"/><field source="metatag.keywords" dest="keywords"/></rename>
      <remove><field source="segment"/><field source="boost"/><field source="cache"/></remove>
    </mapping>
  </writer>
  <writer id="stream" class="org.apache.nutch.indexwriter.kafka.KafkaIndexWriter">
    <parameters>
      <param name="host" value="broker"/>
      <param name="port" value="9092"/>
      <param name="topic" value="fetched-pages"/>
    </parameters>
    <mapping><copy/><rename/><remove/></mapping>
  </writer>
  <writer id="elastic" class="org.apache.nutch.indexwriter.elastic.ElasticIndexWriter">
    <parameters>
      <param name="host" value="es1,es2"/>
      <param name="port" value="9200"/>
      <param name="scheme" value="https"/>
      <param name="index" value="articles"/>
      <param name="password" value="s3cret"/>
    </parameters>
    <mapping><copy/><rename/><remove/></mapping>
  </writer>
  <writer id="opensearch" class="org.apache.nutch.indexwriter.opensearch1x.OpenSearch1xIndexWriter">
    <parameters>
      <param name="host" value="admin:s3cret@os1"/>
      <param name="port" value="9200"/>
      <param name="key.store.password" value="s3cret"/>
    </parameters>
    <mapping><copy/><rename/><remove/></mapping>
  </writer>
  <writer id="rabbit" class="org.apache.nutch.indexwriter.rabbit.RabbitIndexWriter">
    <parameters>
      <param name="server.uri" value="amqp://nutch:s3cret/s3cret@mq:5672/"/>
      <param name="exchange.name" value=""/>
      <param name="queue.name" value="documents"/>
    </parameters>
    <mapping><copy/><rename/><remove/></mapping>
  </writer>
  <writer id="aws" class="org.apache.nutch.indexwriter.cloudsearch.CloudSearchIndexWriter">
    <parameters>
      <param name="endpoint" value="doc-site-search-x7k2.eu-west-1.cloudsearch.example.com"/>
    </parameters>
    <mapping><copy/><rename/><remove/></mapping>
  </writer>
  <writer id="csv" class="org.apache.nutch.indexwriter.csv.CSVIndexWriter">
    <parameters>
      <param name="outpath" value="s3a://key:s3cret@bucket/export"/>
      <param name="fields" value="id, title,anchor"/>
    </parameters>
    <mapping><copy/><rename/><remove/></mapping>
  </writer>
  <writer id="dummy" class="org.apache.nutch.indexwriter.dummy.DummyIndexWriter">
    <parameters>
      <param name="path" value="/data/nutch@2/urls.txt"/>
    </parameters>
    <mapping><copy/><rename/><remove/></mapping>
  </writer>
</writers>
