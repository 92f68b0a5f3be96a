import jade.content.AgentAction;
import jade.content.Concept;
import jade.content.lang.sl.SLCodec;
import jade.content.onto.BeanOntology;
import jade.core.Agent;

/** The vocabulary of shop.py, for JADE's own content manager. */
public class Bookshop {
    public static class Quote implements AgentAction {
        private String title;
        public String getTitle() { return title; }
        public void setTitle(String title) { this.title = title; }
    }

    public static class Buy implements AgentAction {
        private String title;
        public String getTitle() { return title; }
        public void setTitle(String title) { this.title = title; }
    }

    public static class Price implements Concept {
        private double euros;
        public double getEuros() { return euros; }
        public void setEuros(double euros) { this.euros = euros; }
    }

    static void teach(Agent agent) {
        try {
            BeanOntology ontology = new BeanOntology("bookshop");
            ontology.add(Quote.class);
            ontology.add(Buy.class);
            ontology.add(Price.class);
            agent.getContentManager().registerOntology(ontology);
            agent.getContentManager().registerLanguage(new SLCodec());
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
    }
}
