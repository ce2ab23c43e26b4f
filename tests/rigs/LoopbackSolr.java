import org.apache.solr.embedded.JettyConfig;
import org.apache.solr.embedded.JettySolrRunner;

/** Runs Solr with the home directory and the port that are given. */
void main(String[] args) throws Exception {
  new JettySolrRunner(args[0], JettyConfig.builder().setPort(Integer.parseInt(args[1])).build()).start();
  Thread.currentThread().join();
}
